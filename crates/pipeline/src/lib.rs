//! Internal to Riposte: threads, scheduling and supervision

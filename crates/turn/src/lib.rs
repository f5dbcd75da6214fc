//! Internal to Riposte: the turn-taking state machine

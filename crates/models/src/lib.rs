//! Internal to Riposte: the model catalogue, store and importer

//! A real-time voice assistant that runs wholly on the device

//! Lowers rowmatch's plans to native code with Cranelift.

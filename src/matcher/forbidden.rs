//! The ways out where the system forbids executable memory.

/// Whether the user would rather have the interpreter's speed than an error.
pub fn may_interpret() -> bool {
    std::env::var_os("ROWMATCH_ALLOW_INTERPRETER").is_some_and(|value| value == "1")
}

macro_rules! advice {
    ($($further:literal),*) => {
        concat!(
            "The system forbids executable memory. Do one of these:",
            "\n- Set the environment variable ROWMATCH_ALLOW_INTERPRETER=1. The answers are the same, \
             but every row is tested, which is much slower.",
            $("\n- ", $further),*
        )
    };
}

/// What to do about it on this system.
pub const ADVICE: &str = cfg_select! {
    windows => advice!(
        "Turn off Arbitrary Code Guard for this program, under Exploit protection in Windows Security."
    ),
    target_os = "macos" => advice!(
        "Sign this program with the entitlement com.apple.security.cs.allow-unsigned-executable-memory.",
        "Link the rules into a program of your own, with `rowmatch compile`."
    ),
    _ => advice!(
        "Allow it for this program: MemoryDenyWriteExecute=no in systemd, or execmem in SELinux.",
        "Link the rules into a program of your own, with `rowmatch compile`."
    ),
};

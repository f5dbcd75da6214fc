fn main() -> std::process::ExitCode {
    riposte::cli::main()
}

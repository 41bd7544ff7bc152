//! The `state-rag-mcp` executable.

fn main() -> std::process::ExitCode {
    state_rag_mcp::__main()
}

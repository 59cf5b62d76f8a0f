#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    matchbook::state::memory::note_mimalloc();
    matchbook::cli::main()
}

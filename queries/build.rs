fn main() {
    // The embedding macro follows edits to the files that it knows, but not new files. A debug build embeds none.
    if std::env::var("PROFILE").is_ok_and(|profile| profile == "release") {
        println!("cargo::rerun-if-changed=.");
    } else {
        println!("cargo::rerun-if-changed=build.rs");
    }
}

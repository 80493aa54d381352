fn main() {
    // The embedding macro follows edits to the files that it knows, but not new files.
    for folder in ["agents", "classifiers", "conduct", "proposals", "study", "views"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}

//! End-to-end tests: the program as a user runs it, and the library as an app calls it, on stacks that the tests make.

mod batch;
mod common;
mod devices;
mod exports;
mod files;
mod folders;
mod library;
mod quality;
mod safety;
mod scenes;
mod settings;
mod watch;

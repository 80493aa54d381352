//! Ballista 55's executor, with its flags.
//!
//! Its own build leaves DataFusion's array and map functions out, although its scheduler plans with them.

use std::sync::Arc;

use ballista_core::object_store::{runtime_env_with_s3_support, session_config_with_s3_support, state_with_s3_support};
use ballista_core::registry::BallistaFunctionRegistry;
use ballista_executor::config::Config;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use clap::Parser;

/// Plans are decoded recursively.
const STACK_BYTES: usize = 32 << 20;

fn main() -> anyhow::Result<()> {
    let config = ExecutorProcessConfig {
        override_function_registry: Some(Arc::new(BallistaFunctionRegistry::from(&state_with_s3_support()?))),
        override_config_producer: Some(Arc::new(session_config_with_s3_support)),
        override_runtime_producer: Some(Arc::new(runtime_env_with_s3_support)),
        ..Config::parse().try_into()?
    };
    tracing_subscriber::fmt().with_env_filter(&config.special_mod_log_level).init();
    let runtime = tokio::runtime::Builder::new_multi_thread().thread_stack_size(STACK_BYTES).enable_all().build()?;
    Ok(runtime.block_on(start_executor_process(Arc::new(config)))?)
}

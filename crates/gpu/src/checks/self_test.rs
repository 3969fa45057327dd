//! The test that a GPU must pass before a stack trusts it.

use florastack_core::{Device, Fault};
use rayon::prelude::*;

use super::cases::{self, Case, Effort};
use crate::gpu::Gpu;
use crate::pipelines::kernel_named;

/// A case that went wrong.
struct Failure {
    case: &'static str,
    fault: Fault,
}

impl Gpu {
    /// Runs every variant of every kernel on small inputs, and compares the results with those of
    /// `oracle`. A failure names the kernel, and takes the GPU out of use.
    ///
    /// It works on the threads of the current rayon pool, and leaves all kernels compiled. They
    /// are cached for the next run only if they pass.
    pub fn self_test(&self, oracle: &dyn Device) -> Result<(), String> {
        let Some(Failure { case, fault }) = self.first_failure(oracle) else {
            if let Some(cache) = &self.environment().context.pipelines.cache {
                cache.save();
            }
            return Ok(());
        };
        let message = format!("the self-test failed at kernel `{case}`: {fault}");
        self.condemn(fault);
        Err(message)
    }

    fn first_failure(&self, oracle: &dyn Device) -> Option<Failure> {
        let mut cases = cases::all();
        cases.retain(|case| case.runs_on(self));
        let failure_of = |case: &Case| {
            let check = || case.check(self, oracle, Effort::Quick);
            let fault = self.compile_kernels(case).and_then(|()| check()).err()?;
            Some(Failure {
                case: case.name,
                fault,
            })
        };
        let each_case = cases.par_iter().with_max_len(1);
        let failures: Vec<Failure> = each_case.filter_map(failure_of).collect();

        // Once one case has broken the device, the others fail with that same fault for that reason
        // alone. So a failure of another kind says more.
        let device_fault = self.fault();
        let is_secondary = |failure: &Failure| Some(&failure.fault) == device_fault.as_ref();
        failures.into_iter().min_by_key(is_secondary)
    }

    /// Compiles a case's kernels, each on a thread of its own. Compiling is most of the self-test's
    /// time where the driver has not cached them.
    fn compile_kernels(&self, case: &Case) -> Result<(), Fault> {
        let context = self.environment().context;
        case.kernels.par_iter().try_for_each(|name| {
            let kernel = kernel_named(name)?;
            context.guarded(|| context.pipelines.get(kernel).map(drop))
        })
    }
}

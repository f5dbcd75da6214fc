//! Builds a graph once and runs it many times.

use std::ptr::null_mut;

use llama_cpp_sys_2 as sys;
use riposte_core::Cancel;

use super::backends::Backends;
use super::store::{fill, fill_with_floats};
use super::{GgmlError, Graph, Node, Owned, Store, context};
use crate::kernels::{self, Callback};

/// The data for one of a graph's inputs.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// For an F32 or F16 input.
    Floats(&'a [f32]),
    /// For an I32 input.
    Indices(&'a [i32]),
}

/// The graph that is ready to run. Its pointers are into the session's context.
struct Built {
    graph: *mut sys::ggml_cgraph,
    inputs: Vec<*mut sys::ggml_tensor>,
    output: Option<*mut sys::ggml_tensor>,
}

/// A model's tensors, the devices that compute with them, and one graph at a time.
pub struct Session {
    // Dropped in this order: each field uses those below it.
    built: Option<Built>,
    scheduler: Owned<sys::ggml_backend_sched>,
    context: Owned<sys::ggml_context>,
    store: Store,
    backends: Backends,
    capacity: usize,
    kernels: Callback,
}

// SAFETY: the session alone owns its ggml objects, and none of them is tied to a thread.
unsafe impl Send for Session {}

impl Session {
    /// A session for graphs of up to `capacity` tensors, counting views, inputs and weights.
    pub fn new(threads: usize, gpu: bool, capacity: usize) -> Result<Self, GgmlError> {
        Self::with_kernels(threads, gpu, capacity, kernels::callback())
    }

    pub(crate) fn with_kernels(
        threads: usize,
        gpu: bool,
        capacity: usize,
        kernels: Callback,
    ) -> Result<Self, GgmlError> {
        let backends = Backends::new(threads, gpu)?;
        let store = Store::new(&backends)?;
        // SAFETY: the sizes are arithmetic, and the scheduler is dropped before the backends.
        unsafe {
            let graph_bytes = sys::ggml_graph_overhead_custom(capacity, false);
            let context = context(capacity * sys::ggml_tensor_overhead() + graph_bytes)?;
            let scheduler = scheduler(&backends, capacity, kernels)?;
            Ok(Self { built: None, scheduler, context, store, backends, capacity, kernels })
        }
    }

    /// The tensors that each of its graphs can use.
    pub fn store(&mut self) -> &mut Store {
        &mut self.store
    }

    /// Replaces the graph with the one that `describe` makes. That may return an F32 output.
    pub fn build(
        &mut self,
        describe: impl for<'g> FnOnce(&'g Graph<'g>) -> Option<Node<'g>>,
    ) -> Result<(), GgmlError> {
        self.built = None;
        // SAFETY: nothing points into the context now that `built` and the scheduler are reset.
        unsafe {
            sys::ggml_backend_sched_reset(self.scheduler.raw);
            sys::ggml_reset(self.context.raw);
            let raw = sys::ggml_new_graph_custom(self.context.raw, self.capacity, false);
            let graph = Graph::new(self.context.raw, raw, &self.store);
            let output = describe(&graph).map(Node::into_output);
            if !sys::ggml_backend_sched_alloc_graph(self.scheduler.raw, raw) {
                return Err(GgmlError::OutOfMemory);
            }
            self.built = Some(Built { graph: raw, inputs: graph.inputs(), output });
        }
        Ok(())
    }

    /// Runs the graph on `inputs`, given in the order that it declared them. Its output, if it has
    /// one, replaces the contents of `output`. Follow the last of a series with [`Self::rest`].
    pub fn run(
        &mut self,
        inputs: &[Input<'_>],
        output: &mut Vec<f32>,
        cancel: &Cancel,
    ) -> Result<(), GgmlError> {
        let built = self.built.as_ref().expect("a graph is built before it is run");
        assert_eq!(inputs.len(), built.inputs.len(), "every input needs data");
        // SAFETY: the scheduler has allocated every tensor of the graph, and `output` is resized to
        // the number of floats that are copied into it.
        unsafe {
            for (&tensor, input) in built.inputs.iter().zip(inputs) {
                match input {
                    Input::Floats(values) => fill_with_floats(tensor, values),
                    Input::Indices(values) => fill(tensor, values),
                }
            }
            let compute = || sys::ggml_backend_sched_graph_compute(self.scheduler.raw, built.graph);
            match self.backends.working(cancel, compute) {
                _ if cancel.is_cancelled() => return Err(GgmlError::Cancelled),
                sys::GGML_STATUS_SUCCESS => {}
                sys::GGML_STATUS_ALLOC_FAILED => return Err(GgmlError::OutOfMemory),
                _ => return Err(GgmlError::Failed),
            }
            if let Some(tensor) = built.output {
                output.resize(sys::ggml_nbytes(tensor) / size_of::<f32>(), 0.0);
                let bytes = size_of_val(output.as_slice());
                sys::ggml_backend_tensor_get(tensor, output.as_mut_ptr().cast(), 0, bytes);
            }
        }
        Ok(())
    }

    /// Puts the worker threads to sleep at once, leaving the cores to whoever is next.
    pub fn rest(&mut self) {
        self.backends.rest();
    }

    /// Drops the graph, and the working memory that is otherwise kept at the largest graph's size.
    pub fn shrink(&mut self) {
        self.built = None;
        // SAFETY: it takes the place of one that is dropped before the backends.
        if let Ok(fresh) = unsafe { scheduler(&self.backends, self.capacity, self.kernels) } {
            self.scheduler = fresh;
        }
    }
}

/// # Safety
/// The result must be dropped before `backends`.
unsafe fn scheduler(
    backends: &Backends,
    capacity: usize,
    kernels: Callback,
) -> Result<Owned<sys::ggml_backend_sched>, GgmlError> {
    let mut list = backends.list();
    let count = list.len() as i32;
    let list = list.as_mut_ptr();
    // SAFETY: the scheduler copies the list, and is paired with its destructor.
    unsafe {
        let scheduler = sys::ggml_backend_sched_new(list, null_mut(), count, capacity, false, true);
        let scheduler = Owned::new(scheduler, sys::ggml_backend_sched_free)?;
        let on_cpu = kernels.filter(|_| count == 1);
        sys::ggml_backend_sched_set_eval_callback(scheduler.raw, on_cpu, null_mut());
        Ok(scheduler)
    }
}

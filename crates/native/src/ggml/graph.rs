//! The operations of a transformer, as nodes of a graph.

use std::cell::RefCell;
use std::ops::{Add, Mul, Range};
use std::ptr::null_mut;

use llama_cpp_sys_2 as sys;

use super::{DataType, Store, Tensor};

type Raw = *mut sys::ggml_tensor;

/// A graph under construction. See [`super::Session::build`].
pub struct Graph<'s> {
    context: *mut sys::ggml_context,
    raw: *mut sys::ggml_cgraph,
    store: &'s Store,
    inputs: RefCell<Vec<Raw>>,
}

/// A matrix in a [`Graph`], or a stack of matrices that are treated alike. Adding or multiplying
/// by a single row applies it to every row.
#[derive(Clone, Copy)]
pub struct Node<'g> {
    raw: Raw,
    graph: &'g Graph<'g>,
}

/// Makes a node by calling a ggml operation on the graph's context.
macro_rules! node {
    ($graph:expr, $operation:ident($($argument:expr),*)) => {
        // SAFETY: every node's tensor is alive for as long as it borrows its graph. An operation
        // only describes work, and aborts on shapes that do not fit or on a full context.
        Node { raw: unsafe { sys::$operation($graph.context, $($argument),*) }, graph: $graph }
    };
}

impl<'s> Graph<'s> {
    /// # Safety
    /// `raw` must be a graph in `context`, and both must outlive the result.
    pub(super) unsafe fn new(
        context: *mut sys::ggml_context,
        raw: *mut sys::ggml_cgraph,
        store: &'s Store,
    ) -> Self {
        Self { context, raw, store, inputs: RefCell::default() }
    }

    pub(super) fn inputs(&self) -> Vec<Raw> {
        self.inputs.take()
    }

    /// Declares the next input.
    pub fn input(&self, data_type: DataType, [columns, rows]: [usize; 2]) -> Node<'_> {
        let input = node!(self, ggml_new_tensor_2d(data_type.0, columns as i64, rows as i64));
        // SAFETY: sets a flag on a live tensor.
        unsafe { sys::ggml_set_input(input.raw) };
        input.schedule();
        self.inputs.borrow_mut().push(input.raw);
        input
    }

    /// A stored tensor.
    pub fn get(&self, tensor: Tensor) -> Node<'_> {
        Node { raw: self.store.raw(tensor), graph: self }
    }
}

impl<'g> Node<'g> {
    /// `[columns, rows]`.
    pub fn shape(self) -> [usize; 2] {
        [self.tensor().ne[0] as usize, self.tensor().ne[1] as usize]
    }

    /// A view of some rows.
    pub fn rows(self, range: Range<usize>) -> Self {
        self.view(0..self.shape()[0], range, 1)
    }

    /// A view of every `step`th row.
    pub fn every(self, step: usize) -> Self {
        let [columns, rows] = self.shape();
        self.view(0..columns, 0..rows, step)
    }

    /// A view of some columns.
    pub fn columns(self, range: Range<usize>) -> Self {
        self.view(range, 0..self.shape()[1], 1)
    }

    /// Views of `N` equal groups of columns.
    pub fn split<const N: usize>(self) -> [Self; N] {
        let size = self.shape()[0] / N;
        std::array::from_fn(|part| self.columns(part * size..(part + 1) * size))
    }

    /// A view as a stack of matrices, one for each group of `size` columns.
    pub fn stack_columns(self, size: usize) -> Self {
        let [columns, rows] = self.shape();
        let [element, row, ..] = self.tensor().nb;
        let depth = (columns / size) as i64;
        let step = size * element;
        node!(self.graph, ggml_view_3d(self.raw, size as i64, rows as i64, depth, row, step, 0))
    }

    /// A view as a stack of `depth` matrices that lie one after another.
    pub fn stack_rows(self, depth: usize) -> Self {
        let [columns, rows] = self.shape();
        let columns = columns as i64;
        let rows = (rows / depth) as i64;
        node!(self.graph, ggml_reshape_3d(self.raw, columns, rows, depth as i64))
    }

    /// The same contiguous elements in another shape.
    pub fn reshape(self, [columns, rows]: [usize; 2]) -> Self {
        node!(self.graph, ggml_reshape_2d(self.raw, columns as i64, rows as i64))
    }

    /// The rows that `indices` lists, as F32.
    pub fn pick(self, indices: Self) -> Self {
        node!(self.graph, ggml_get_rows(self.raw, indices.raw))
    }

    /// Each row's dot product with every row of `weights`.
    pub fn project(self, weights: Tensor) -> Self {
        node!(self.graph, ggml_mul_mat(self.graph.store.raw(weights), self.raw))
    }

    /// Each row's dot product with every one of `rows`.
    pub fn dot(self, rows: Self) -> Self {
        node!(self.graph, ggml_mul_mat(rows.raw, self.raw))
    }

    /// These rows, and then `more`.
    pub fn append_rows(self, more: Self) -> Self {
        node!(self.graph, ggml_concat(self.raw, more.raw, 1))
    }

    /// Each row brought to zero mean and unit variance.
    pub fn normalize(self, epsilon: f32) -> Self {
        node!(self.graph, ggml_norm(self.raw, epsilon))
    }

    /// Each row divided by its root mean square.
    pub fn normalize_rms(self, epsilon: f32) -> Self {
        node!(self.graph, ggml_rms_norm(self.raw, epsilon))
    }

    /// GELU's tanh form, which is `silu(x t) / t` for `t = √(8/π) (1 + 0.044715 x²)`. These five
    /// operations are vectorised, and ggml's own GELU looks up one element at a time.
    pub fn gelu(self) -> Self {
        const SLOPE: f32 = 1.595_769;
        let square = node!(self.graph, ggml_sqr(self.raw));
        let t = node!(self.graph, ggml_scale_bias(square.raw, SLOPE * 0.044_715, SLOPE));
        let product = self * t;
        let gated = node!(self.graph, ggml_silu(product.raw));
        node!(self.graph, ggml_div(gated.raw, t.raw))
    }

    /// Scaled dot-product attention with these rows as the queries. `keys` and `values` are stacks
    /// with a matrix for each head or group of heads. `bias` is F16, with a row for each query and a
    /// column for each key, and is added to the logits of every head.
    pub fn attend(self, keys: Self, values: Self, bias: Option<Self>) -> Self {
        let [width, queries] = self.shape();
        let [size, count] = keys.shape();
        assert_eq!(keys.tensor().ne, values.tensor().ne);
        assert!((width / size).is_multiple_of(keys.tensor().ne[2] as usize));
        assert!(bias.is_none_or(|bias| bias.shape() == [count, queries]));
        let heads = self.stack_columns(size);
        let scale = (size as f32).sqrt().recip();
        let bias = bias.map_or(null_mut(), |bias| bias.raw);
        node!(
            self.graph,
            ggml_flash_attn_ext(heads.raw, keys.raw, values.raw, bias, scale, 0.0, 0.0)
        )
        .reshape([width, queries])
    }

    /// [`Self::attend`] as T5 does it: in F32, with no scaling, and with a `bias` that is a stack
    /// with a matrix for each head.
    pub fn attend_unscaled(self, keys: Self, values: Self, bias: Option<Self>) -> Self {
        let [width, queries] = self.shape();
        let logits = self.stack_columns(keys.shape()[0]).dot(keys);
        let logits = bias.map_or(logits, |bias| logits + bias);
        let weights = node!(self.graph, ggml_soft_max(logits.raw));
        let turned = node!(self.graph, ggml_transpose(values.raw));
        let mixed = weights.dot(node!(self.graph, ggml_cont(turned.raw)));
        let by_query = node!(self.graph, ggml_permute(mixed.raw, 0, 2, 1, 3));
        node!(self.graph, ggml_cont_2d(by_query.raw, width as i64, queries as i64))
    }

    /// Copies this into `target`, a view of a stored tensor. Writes happen in the order that they
    /// are described, and before anything described later.
    pub fn write_to(self, target: Self) {
        node!(self.graph, ggml_cpy(self.raw, target.raw)).schedule();
    }

    /// Like [`Self::write_to`], into the rows of `target` that `indices` lists.
    pub fn scatter_to(self, target: Self, indices: Self) {
        node!(self.graph, ggml_set_rows(target.raw, self.raw, indices.raw)).schedule();
    }

    /// Has this computed before anything described later, such as a write to what it reads.
    pub fn schedule(self) {
        // SAFETY: the graph and the tensor are alive, and ggml aborts if the graph is full.
        unsafe { sys::ggml_build_forward_expand(self.graph.raw, self.raw) }
    }

    pub(super) fn into_output(self) -> Raw {
        // SAFETY: sets a flag on a live tensor.
        unsafe { sys::ggml_set_output(self.raw) };
        self.schedule();
        self.raw
    }

    fn tensor(self) -> sys::ggml_tensor {
        // SAFETY: the tensor is alive for as long as this node borrows its graph.
        unsafe { *self.raw }
    }

    fn view(self, columns: Range<usize>, rows: Range<usize>, step: usize) -> Self {
        let [width, height] = self.shape();
        let [element, row, matrix, _] = self.tensor().nb;
        assert!(columns.end <= width && rows.end <= height, "a view must lie inside its tensor");
        let offset = rows.start * row + columns.start * element;
        let depth = self.tensor().ne[2];
        let columns = columns.len() as i64;
        let rows = rows.len().div_ceil(step) as i64;
        if depth == 1 {
            return node!(self.graph, ggml_view_2d(self.raw, columns, rows, row * step, offset));
        }
        node!(self.graph, ggml_view_3d(self.raw, columns, rows, depth, row * step, matrix, offset))
    }
}

impl Add for Node<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        node!(self.graph, ggml_add(self.raw, other.raw))
    }
}

impl Mul for Node<'_> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        node!(self.graph, ggml_mul(self.raw, other.raw))
    }
}

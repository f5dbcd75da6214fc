//! Finds the nodes that the kernels can compute, and shares out each one's work among threads.

use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::slice;
use std::sync::{LazyLock, OnceLock};

use llama_cpp_sys_2::{self as sys, ggml_tensor as Tensor};

use super::attention::{self, Head, Query, Rows, SPAN, TILE, Tile, many_queries};
use super::product::{self, BLOCK, ByteWeights, PANEL, Weights, byte_panels, tiles, wide};
use super::vector::Half;
use super::{RUNS, Runs};

type Kernel = unsafe extern "C" fn(*mut Tensor, c_int, c_int, *mut c_void);
type Parameters = [i32; 16];

/// ggml.h's `GGML_N_TASKS_MAX`.
const ALL_THREADS: c_int = -1;
/// Where a substituted attention keeps its scale: past a custom operation's own parameters.
const SCALE_SLOT: usize = 15;
/// With this many rows for each thread, they divide a product's rows and not its weights.
const ROWS_TO_DIVIDE: usize = 24;
/// From this many rows on, ggml's product is the faster on a CPU with VNNI and no AVX-512. With
/// fewer, memory sets the pace, and ours fetches ahead and reads each weight once.
const MANY_ROWS: i64 = 24;
/// From this many queries on, ggml's attention works in tiles, with the CPU's widest vectors.
const TILED_QUERIES: i64 = 64;

static PRODUCT: LazyLock<Option<Parameters>> = LazyLock::new(|| custom(run_product::<false>));
static BYTE_PRODUCT: LazyLock<Option<Parameters>> = LazyLock::new(|| custom(run_byte_product));
static BYTE_PANELS: LazyLock<Option<Parameters>> = LazyLock::new(|| custom(run_product::<true>));
static ATTENTION: LazyLock<Option<Parameters>> = LazyLock::new(|| custom(run_attention));

/// A repacked tensor's `extra` points to a static that stands for its layout. This is the first
/// that was seen, which is the one in the comparison with ggml.
static CHECKED_LAYOUT: OnceLock<usize> = OnceLock::new();

/// The parameters that make a custom operation run `kernel`. Only ggml knows their layout.
fn custom(kernel: Kernel) -> Option<Parameters> {
    // SAFETY: the context has room for one tensor without data, which is read before it is freed.
    unsafe {
        let mem_size = sys::ggml_tensor_overhead();
        let arena = sys::ggml_init_params { mem_size, mem_buffer: null_mut(), no_alloc: true };
        let context = Some(sys::ggml_init(arena)).filter(|context| !context.is_null())?;
        let (kind, none, tasks) = (sys::GGML_TYPE_F32, null_mut(), ALL_THREADS);
        let node = sys::ggml_custom_4d(
            context,
            kind,
            1,
            1,
            1,
            1,
            none,
            0,
            Some(kernel),
            tasks,
            null_mut(),
        );
        let parameters = (*node).op_params;
        sys::ggml_free(context);
        Some(parameters)
    }
}

/// Substitutes a kernel for `node` if one fits. Answers that its result need not be shown.
///
/// # Safety
/// `node` must be about to be computed on a CPU that has AVX2, FMA and F16C.
pub(super) unsafe extern "C" fn visit(node: *mut Tensor, _asking: bool, _: *mut c_void) -> bool {
    // SAFETY: the node and its sources are alive, and no thread is computing yet.
    unsafe {
        let node = &mut *node;
        let parameters = match node.op {
            _ if node.ne.contains(&0) || is_faster_in_ggml(node) => return false,
            sys::GGML_OP_MUL_MAT if fits_product(node) => *PRODUCT,
            sys::GGML_OP_MUL_MAT if fits_byte_product(node) => match node.ne {
                [_, 1, ..] => *BYTE_PRODUCT,
                [outputs, ..] => BYTE_PANELS.filter(|_| (outputs as usize).is_multiple_of(PANEL)),
            },
            sys::GGML_OP_FLASH_ATTN_EXT if fits_attention(node) => *ATTENTION,
            _ => None,
        };
        if let Some(mut parameters) = parameters {
            parameters[SCALE_SLOT] = node.op_params[0];
            node.op = sys::GGML_OP_CUSTOM;
            node.op_params = parameters;
        } else if node.op == sys::GGML_OP_FLASH_ATTN_EXT
            || node.op == sys::GGML_OP_MUL_MAT
                && matches!((*node.src[0]).type_, sys::GGML_TYPE_Q4_0 | sys::GGML_TYPE_Q8_0)
        {
            count_run(0, |runs| &mut runs.misses);
        }
    }
    false
}

/// Whether `tensor` is of `kind`, has whole rows, and uses no more than its first `axes`.
fn is_plain(tensor: &Tensor, kind: sys::ggml_type, axes: usize) -> bool {
    // SAFETY: looks a valid type up in a constant table.
    let packed = tensor.nb[0] == unsafe { sys::ggml_type_size(kind) };
    let (used, unused) = tensor.ne.split_at(axes);
    tensor.type_ == kind && packed && !used.contains(&0) && unused.iter().all(|&size| size == 1)
}

/// # Safety
/// `node` must be an allocated matrix product.
unsafe fn fits_product(node: &Tensor) -> bool {
    // SAFETY: a product has two sources, and a buffer's name is a C string.
    unsafe {
        let (weights, inputs) = (&*node.src[0], &*node.src[1]);
        is_plain(weights, sys::GGML_TYPE_Q4_0, 2)
            && is_plain(inputs, sys::GGML_TYPE_F32, 2)
            && (weights.ne[1] as usize).is_multiple_of(PANEL)
            && weights.view_src.is_null()
            && !weights.buffer.is_null()
            && CStr::from_ptr(sys::ggml_backend_buffer_name(weights.buffer)) == c"CPU_REPACK"
            // A ggml built without AVX2 would not have repacked them in this way.
            && !weights.extra.is_null()
            && weights.extra.addr() == *CHECKED_LAYOUT.get_or_init(|| weights.extra.addr())
    }
}

/// # Safety
/// `node`'s sources must be alive.
unsafe fn is_faster_in_ggml(node: &Tensor) -> bool {
    // SAFETY: both operations have a first source.
    let first = || unsafe { &*node.src[0] };
    match node.op {
        sys::GGML_OP_MUL_MAT => {
            first().type_ == sys::GGML_TYPE_Q4_0
                && node.ne[1] >= MANY_ROWS
                && is_x86_feature_detected!("avxvnni")
                && !wide::is_supported()
        }
        sys::GGML_OP_FLASH_ATTN_EXT => {
            first().ne[1] >= TILED_QUERIES
                && is_x86_feature_detected!("avx512f")
                && !cfg!(target_feature = "avx512f")
        }
        _ => false,
    }
}

/// # Safety
/// `node` must be an allocated matrix product.
unsafe fn fits_byte_product(node: &Tensor) -> bool {
    // SAFETY: a product has two sources.
    unsafe {
        let (weights, inputs) = (&*node.src[0], &*node.src[1]);
        is_plain(weights, sys::GGML_TYPE_Q8_0, 2)
            && is_plain(inputs, sys::GGML_TYPE_F32, 2)
            && sys::ggml_is_contiguous(weights)
            // A buffer that rearranges its tensors does not count as the host's.
            && !weights.buffer.is_null()
            && sys::ggml_backend_buffer_is_host(weights.buffer)
    }
}

/// # Safety
/// `node` must be an allocated flash attention.
unsafe fn fits_attention(node: &Tensor) -> bool {
    // SAFETY: only the fourth and later sources may be null.
    let ([queries, keys, values], bias) =
        unsafe { ([0, 1, 2].map(|index| &*node.src[index]), node.src[3].as_ref()) };
    let [scale, position_bias, soft_cap, ..] = node.op_params;
    is_plain(queries, sys::GGML_TYPE_F32, 3)
        && is_plain(keys, sys::GGML_TYPE_F16, 3)
        && is_plain(values, sys::GGML_TYPE_F16, 3)
        && keys.ne == values.ne
        && (keys.ne[0] as usize).is_multiple_of(SPAN)
        && bias.is_none_or(|bias| {
            is_plain(bias, sys::GGML_TYPE_F16, 2)
                && bias.ne[0] >= keys.ne[1]
                && bias.ne[1] >= queries.ne[1]
        })
        && node.src[4..].iter().all(|source| source.is_null())
        && f32::from_bits(scale as u32) > 0.0
        && (position_bias, soft_cap) == (0, 0)
}

/// ggml's thread 0 is the one that asked for the graph.
fn count_run(thread: c_int, counter: fn(&mut Runs) -> &mut usize) {
    if thread == 0 {
        let mut runs = RUNS.get();
        *counter(&mut runs) += 1;
        RUNS.set(runs);
    }
}

/// One thread's part of `0..total`.
fn share(total: usize, thread: c_int, threads: c_int) -> Range<usize> {
    let bound = |thread: c_int| total * thread as usize / threads as usize;
    bound(thread)..bound(thread + 1)
}

/// The start of row `row` of matrix `matrix`.
fn address<T>(tensor: &Tensor, row: usize, matrix: usize) -> *mut T {
    tensor.data.wrapping_byte_add(row * tensor.nb[1] + matrix * tensor.nb[2]).cast()
}

/// For repacked Q4_0 weights, or with `BYTES` for Q8_0 ones.
unsafe extern "C" fn run_product<const BYTES: bool>(
    node: *mut Tensor,
    thread: c_int,
    threads: c_int,
    _: *mut c_void,
) {
    count_run(thread, |runs| if BYTES { &mut runs.q8_products } else { &mut runs.q4_products });
    // SAFETY: `visit` checked the CPU and the layouts. Each thread writes only its own share.
    unsafe {
        let node = &*node;
        let (weights, inputs) = (&*node.src[0], &*node.src[1]);
        let (width, rows) = (inputs.ne[0] as usize, inputs.ne[1] as usize);
        let (blocks, panels) = (width / BLOCK, weights.ne[1] as usize / PANEL);
        let (data, count) = (weights.data, blocks * panels);
        let (panels, rows) = if rows >= ROWS_TO_DIVIDE * threads as usize {
            (0..panels, share(rows, thread, threads))
        } else {
            (share(panels, thread, threads), 0..rows)
        };
        let row = |row| slice::from_raw_parts(address(inputs, row, 0), width);
        let emit = |row, panel, outputs| {
            address::<[f32; PANEL]>(node, row, 0).add(panel).write(outputs);
        };
        if BYTES {
            let weights = slice::from_raw_parts(data.cast::<ByteWeights>(), count * PANEL);
            byte_panels::multiply(weights, blocks, panels, rows, row, emit);
        } else {
            let weights = slice::from_raw_parts(data.cast::<Weights>(), count);
            if wide::is_faster(rows.len()) {
                wide::multiply(weights, blocks, panels, rows, row, emit);
            } else if tiles::is_faster(blocks, rows.len()) {
                tiles::multiply(weights, blocks, panels, rows, row, emit);
            } else {
                product::multiply(weights, blocks, panels, rows, row, emit);
            }
        }
    }
}

unsafe extern "C" fn run_byte_product(
    node: *mut Tensor,
    thread: c_int,
    threads: c_int,
    _: *mut c_void,
) {
    count_run(thread, |runs| &mut runs.q8_products);
    // SAFETY: `visit` checked the CPU and the layouts. Each thread writes only its own share.
    unsafe {
        let node = &*node;
        let (weights, inputs) = (&*node.src[0], &*node.src[1]);
        let (width, share) = (inputs.ne[0] as usize, share(node.ne[0] as usize, thread, threads));
        let first = address::<ByteWeights>(weights, share.start, 0);
        product::multiply_bytes(
            slice::from_raw_parts(first, share.len() * width / BLOCK),
            slice::from_raw_parts(address(inputs, 0, 0), width),
            slice::from_raw_parts_mut(address::<f32>(node, 0, 0).add(share.start), share.len()),
        );
    }
}

unsafe extern "C" fn run_attention(
    node: *mut Tensor,
    thread: c_int,
    threads: c_int,
    _: *mut c_void,
) {
    count_run(thread, |runs| &mut runs.attentions);
    // SAFETY: `visit` checked the CPU and the layouts. Each thread writes only its own share.
    unsafe {
        let node = &*node;
        let ([queries, keys, values], bias) =
            ([0, 1, 2].map(|index| &*node.src[index]), node.src[3].as_ref());
        let [size, count, key_heads, _] = keys.ne.map(|length| length as usize);
        let scale = f32::from_bits(node.op_params[SCALE_SLOT] as u32);
        // The heads of a group share their keys, so a tile may take its queries from all of them.
        let group = queries.ne[2] as usize / key_heads;
        let members = group * queries.ne[1] as usize;
        let tiles = members.div_ceil(TILE);

        let head_of = |key_head| {
            let rows = |tensor: &Tensor| {
                let stride = tensor.nb[1] / tensor.nb[0];
                let length = (count - 1) * stride + size;
                Rows { data: slice::from_raw_parts(address(tensor, 0, key_head), length), stride }
            };
            Head { keys: rows(keys), values: rows(values), count, scale }
        };
        let bias_of = |position| {
            bias.map(|bias| slice::from_raw_parts(address::<Half>(bias, position, 0), count))
        };
        let write = |(position, head), offset, part| {
            address::<f32>(node, head, position).add(offset).cast::<[f32; 8]>().write(part);
        };

        let positions = queries.ne[1] as usize;
        if size == many_queries::SIZE
            && positions >= many_queries::FEWEST_QUERIES
            && (1..positions).all(|position| bias_of(position) == bias_of(0))
        {
            let tiles = positions.div_ceil(many_queries::MOST_QUERIES);
            for task in share(queries.ne[2] as usize * tiles, thread, threads) {
                let (head, first) = (task / tiles, task % tiles * many_queries::MOST_QUERIES);
                let last = positions.min(first + many_queries::MOST_QUERIES);
                let tile: Vec<_> = (first..last).map(|at| &*address(queries, at, head)).collect();
                let emit = |index, offset, part| write((first + index, head), offset, part);
                many_queries::attend(head_of(head / group), &tile, bias_of(0), emit);
            }
            return;
        }

        let tasks = share(key_heads * tiles, thread, threads);
        // A tile that is not full repeats its last query.
        let place = |task: usize, index: usize| {
            let member = (task % tiles * TILE + index).min(members - 1);
            (member / group, task / tiles * group + member % group)
        };
        let query = |(position, head)| Query {
            vector: slice::from_raw_parts(address(queries, position, head), size),
            bias: bias_of(position),
        };
        let tile = |task| Tile {
            head: head_of(task / tiles),
            queries: std::array::from_fn(|index| query(place(task, index))),
            used: TILE.min(members - task % tiles * TILE),
        };
        attention::attend(&Vec::from_iter(tasks.clone().map(tile)), |tile, index, offset, part| {
            write(place(tasks.start + tile, index), offset, part);
        });
    }
}

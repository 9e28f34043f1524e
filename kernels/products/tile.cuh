// With this header a thread block multiplies one tile of a piece. The includer defines T and what
// tiling_write_source does, and includes kernels/products/chain_template.h.
#include "kernels/fused.cuh"
#include "kernels/products/matrix_pieces.h"

constexpr unsigned THREADS_ACROSS = TILE_COLUMNS / THREAD_COLUMNS;
constexpr unsigned THREADS = TILE_ROWS / THREAD_ROWS * THREADS_ACROSS;
constexpr unsigned WARP_WIDTH = THREADS_ACROSS < 8 ? THREADS_ACROSS : 8;
constexpr unsigned WARPS_ACROSS = THREADS_ACROSS / WARP_WIDTH;
// A multiprocessor holds two blocks: one computes while the other waits at its barrier.
constexpr unsigned RESIDENT_BLOCKS = 2;

typedef lanes<T, 4> quad;

// A slab holds DEPTH terms of a tile's lines in shared memory. The padding puts terms that are four
// apart in different banks.
template <int LINES> struct alignas(16) slab { T of[DEPTH][LINES + 4]; };

// A mover is a thread's part in moving a factor to shared memory, four neighbouring elements at a
// time. They wait in registers while the slab before them is multiplied. Terms past the end are
// zero in both factors.
template <unsigned LINES, bool ALONG_TERMS> struct mover {
    static constexpr unsigned QUADS = LINES * DEPTH / 4, TURNS = (QUADS + THREADS - 1) / THREADS;
    const T *next[TURNS];
    quad held[TURNS];
    int live_lines;
    bool aligned;

    static METHOD bool takes_part(unsigned turn) {
        return QUADS % THREADS == 0 || threadIdx.x + turn * THREADS < QUADS;
    }

    // Along terms, two threads read a 32-byte sector, and a warp's stores meet in no bank.
    static METHOD unsigned line_of(unsigned turn) {
        return ALONG_TERMS ? (threadIdx.x / 2 + turn * THREADS / 2) % LINES
                           : threadIdx.x * 4 % LINES;
    }

    static METHOD unsigned term_of(unsigned turn) {
        unsigned thread = threadIdx.x % THREADS;
        return ALONG_TERMS ? thread % 2 * 4 + (thread / 2 + turn * THREADS / 2) / LINES * 8
                           : thread * 4 / LINES + turn * THREADS * 4 / LINES;
    }

    // Lines past the last are never stored, so they may repeat it.
    METHOD mover(const void *input, factor layout, int64_t first_line, int64_t lines) {
        const T *start = (const T *)input + layout.start;
        aligned = (uint64_t)start % 16 == 0 &&
                  (ALONG_TERMS ? layout.line_step : layout.term_step) * sizeof(T) % 16 == 0;
        live_lines = clamp_count(lines - first_line - line_of(0), 4);
        UNROLL
        for (unsigned turn = 0; turn < TURNS; turn++) {
            int64_t line = first_line + line_of(turn);
            next[turn] =
                ALONG_TERMS
                    ? start + (line < lines ? line : lines - 1) * layout.line_step + term_of(turn)
                    : start + term_of(turn) * layout.term_step + line;
        }
    }

    METHOD bool has_whole_quads() const {
        return aligned && (ALONG_TERMS || live_lines == 4);
    }

    METHOD void fetch_whole_quads() {
        UNROLL
        for (unsigned turn = 0; turn < TURNS; turn++)
            if (takes_part(turn))
                held[turn] = *(const quad *)next[turn];
    }

    METHOD void fetch_elements(int terms_left) {
        UNROLL
        for (unsigned turn = 0; turn < TURNS; turn++) {
            int left = takes_part(turn) ? terms_left - (int)term_of(turn) : 0;
            int live = ALONG_TERMS ? left : left > 0 ? live_lines : 0;
            UNROLL
            for (int i = 0; i < 4; i++)
                held[turn].of[i] = i < live ? next[turn][i] : 0;
        }
    }

    METHOD void advance(int64_t term_step) {
        UNROLL
        for (unsigned turn = 0; turn < TURNS; turn++)
            next[turn] += ALONG_TERMS ? DEPTH : DEPTH * term_step;
    }

    METHOD void deliver(slab<LINES> &to) const {
        UNROLL
        for (unsigned turn = 0; turn < TURNS; turn++) {
            if (!takes_part(turn))
                continue;
            if (ALONG_TERMS) {
                UNROLL
                for (int i = 0; i < 4; i++)
                    to.of[term_of(turn) + i][line_of(turn)] = held[turn].of[i];
            } else {
                *(quad *)&to.of[term_of(turn)][line_of(turn)] = held[turn];
            }
        }
    }
};

typedef mover<TILE_ROWS, A_ALONG_TERMS> a_mover;
typedef mover<TILE_COLUMNS, B_ALONG_TERMS> b_mover;

// Fetches the next slab of both factors, with one branch: each instruction here takes the place of
// a multiply-add.
PORTABLE void fetch(a_mover &a, b_mover &b, int terms_left) {
    if (a.has_whole_quads() && b.has_whole_quads() && terms_left >= DEPTH) {
        a.fetch_whole_quads();
        b.fetch_whole_quads();
    } else {
        a.fetch_elements(terms_left);
        b.fetch_elements(terms_left);
    }
}

// A share is a thread's COUNT lines of a tile. TEAM threads of a warp share consecutive lines, in
// runs of up to four: each run is one load, and neighbouring threads have neighbouring runs.
template <int TEAM, int COUNT> struct share {
    static constexpr int RUN = COUNT < 4 ? COUNT : 4;
    typedef lanes<T, RUN> run;
    unsigned first_line;

    METHOD share(unsigned team, unsigned member) : first_line(team * TEAM * COUNT + member * RUN) {
    }

    METHOD unsigned line(int index) const {
        return first_line + index / RUN * TEAM * RUN + index % RUN;
    }

    METHOD void read(const T *term, T values[COUNT]) const {
        UNROLL
        for (int first = 0; first < COUNT; first += RUN) {
            run loaded = *(const run *)&(term + first_line)[first * TEAM];
            UNROLL
            for (int i = 0; i < RUN; i++)
                values[first + i] = loaded.of[i];
        }
    }
};

struct slabs {
    slab<TILE_ROWS> a;
    slab<TILE_COLUMNS> b;
};

// The operands are what a thread needs of one term.
struct operands {
    T left[THREAD_ROWS], right[THREAD_COLUMNS];
};

// A patch is a thread's cells of the tile.
struct patch {
    typedef share<WARP_WIDTH, THREAD_COLUMNS> column_share;
    share<WARP_SIZE / WARP_WIDTH, THREAD_ROWS> rows;
    column_share columns;
    T sums[THREAD_ROWS][THREAD_COLUMNS] = {};

    // A warp's lanes lie in zigzag: a 16-byte load from shared memory takes half the time if lanes
    // one apart, or lanes two apart, read the same address.
    METHOD patch(unsigned warp, unsigned lane)
        : rows(warp / WARPS_ACROSS, lane / (2 * WARP_WIDTH) * 2 + lane % 2),
          columns(warp % WARPS_ACROSS, lane / 2 % WARP_WIDTH) {
    }

    METHOD operands read(const slabs &from, int term) const {
        operands loaded;
        rows.read(from.a.of[term], loaded.left);
        columns.read(from.b.of[term], loaded.right);
        return loaded;
    }

    METHOD void add(const operands &term) {
        UNROLL
        for (int i = 0; i < THREAD_ROWS; i++) {
            // The loop goes back and forth, so that each multiply-add shares a register with the
            // last.
            UNROLL
            for (int step = 0; step < THREAD_COLUMNS; step++) {
                int j = i % 2 ? THREAD_COLUMNS - 1 - step : step;
                sums[i][j] = multiply_add(term.left[i], term.right[j], sums[i][j]);
            }
        }
    }

    METHOD void store(T *corner, int64_t step, int live_rows, int live_columns) const {
        constexpr int RUN = column_share::RUN;
        UNROLL
        for (int i = 0; i < THREAD_ROWS; i++) {
            UNROLL
            for (int first = 0; first < THREAD_COLUMNS; first += RUN) {
                column_share::run values;
                UNROLL
                for (int j = 0; j < RUN; j++)
                    values.of[j] = settle(sums[i][first + j]);
                int row = rows.line(i), column = columns.line(first);
                if (row < live_rows)
                    store_lanes(corner + row * step + column, values,
                                min(live_columns - column, RUN));
            }
        }
    }
};

// This locates the block's tile in a piece that has stage[0] rows and stage[1] columns of tiles.
struct tile {
    piece part;
    int64_t first_row, first_column;

    METHOD tile(const routine_call &call) {
        unsigned down = (unsigned)call.stage[0], across = (unsigned)call.stage[1];
        first_row = (int64_t)(blockIdx.x / across % down) * TILE_ROWS;
        first_column = (int64_t)(blockIdx.x % across) * TILE_COLUMNS;
        part = piece_of(&call, blockIdx.x / across / down);
    }
};

// Multiplies the block's tile. Each term is read while the one before it is multiplied, also across
// the barrier. One barrier a turn is enough: whoever fills a side has passed the one that all
// reached after they last read it.
PORTABLE patch multiply_tile(const routine_call &call, const tile &own) {
    __shared__ slabs sides[2];
    a_mover a(call.inputs[0], own.part.a, own.first_row, own.part.rows);
    b_mover b(call.inputs[1], own.part.b, own.first_column, own.part.columns);
    patch mine(threadIdx.x / WARP_SIZE, threadIdx.x % WARP_SIZE);
    fetch(a, b, own.part.terms);
    a.deliver(sides[0].a);
    b.deliver(sides[0].b);
    __syncthreads();
    operands now = mine.read(sides[0], 0);
    for (int left = own.part.terms, side = 0; left > 0;) {
        left -= DEPTH;
        a.advance(call.sizes[MATRIX_ROWS]);
        b.advance(call.sizes[MATRIX_COLUMNS]);
        fetch(a, b, left);
        UNROLL
        for (int term = 1; term <= DEPTH; term++) {
            if (term == DEPTH) {
                side ^= 1;
                a.deliver(sides[side].a);
                b.deliver(sides[side].b);
                __syncthreads();
            }
            operands next = mine.read(sides[side], term % DEPTH);
            mine.add(now);
            now = next;
        }
    }
    return mine;
}

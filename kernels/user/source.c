#include "kernels/user/source.h"

#define MAX_SPELLINGS 2

// These are the C types by which a user may declare an element. Messages show the first.
static const char *const spellings[DTYPE_COUNT][MAX_SPELLINGS] = {
    [DTYPE_BOOL] = {"unsigned char"},
#ifdef __x86_64__
    [DTYPE_INT8] = {"signed char", "char"},
#else // Arm's plain char is unsigned, and would misread negative numbers
    [DTYPE_INT8] = {"signed char"},
#endif
    [DTYPE_INT16] = {"short"},
    [DTYPE_INT32] = {"int"},
    [DTYPE_INT64] = {"long long", "long"},
    [DTYPE_UINT8] = {"unsigned char"},
    [DTYPE_UINT16] = {"unsigned short"},
    [DTYPE_UINT32] = {"unsigned"},
    [DTYPE_UINT64] = {"unsigned long long", "unsigned long"},
    [DTYPE_FLOAT32] = {"float"},
    [DTYPE_FLOAT64] = {"double"},
    [DTYPE_COMPLEX64] = {"float"},
    [DTYPE_COMPLEX128] = {"double"},
};

// These further types differ between CUDA and C.
static const char *const own_spellings[DTYPE_COUNT][USER_SIDE_COUNT] = {
    [DTYPE_BOOL] = {[USER_CUDA] = "bool", [USER_CPU] = "_Bool"},
    [DTYPE_COMPLEX64] = {[USER_CUDA] = "float2", [USER_CPU] = "float _Complex"},
    [DTYPE_COMPLEX128] = {[USER_CUDA] = "double2", [USER_CPU] = "double _Complex"},
};

static int count_parameters(const struct user_function *function) {
    return function->argument_count + 3;
}

static struct user_parameter parameter_at(const struct user_function *function, int position) {
    if (position < function->argument_count)
        return function->parameters[position];
    if (position == function->argument_count)
        return (struct user_parameter){true, function->kernel->result};
    return (struct user_parameter){false, DTYPE_INT64};
}

// The choices are the types that one parameter may have.
struct choices {
    struct label types[2 * (MAX_SPELLINGS + 2)];
    int count;
};

static struct choices choices_at(const struct user_function *function, int position,
                                 enum user_side side) {
    struct user_parameter parameter = parameter_at(function, position);
    const char *names[] = {spellings[parameter.dtype][0], spellings[parameter.dtype][1],
                           own_spellings[parameter.dtype][side], parameter.array ? "void" : NULL};
    struct choices choices = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!names[i])
            continue;
        if (parameter.array && position < function->argument_count)
            choices.types[choices.count++] = label_format("const %s *", names[i]);
        choices.types[choices.count++] =
            label_format("%s%s", names[i], parameter.array ? " *" : "");
    }
    return choices;
}

void user_write_declaration(const struct user_function *function, enum user_side side,
                            struct text *declaration) {
    static const char *const last_names[] = {"out", " rows", " first_row"};
    text_format(declaration, "%svoid %s(", side == USER_CUDA ? "extern \"C\" __global__ " : "",
                function->kernel->name);
    for (int i = 0; i < count_parameters(function); i++)
        text_format(declaration, "%s%s%s", i ? ", " : "",
                    choices_at(function, i, side).types[0].text,
                    i < function->argument_count ? "" : last_names[i - function->argument_count]);
    text_format(declaration, ")");
}

static void write_cuda_checks(const struct user_function *function, struct text *source) {
    const char *name = function->kernel->name;
    text_format(source, "#line 1 \"" USER_CHECK_NAME "\"\n");
    text_format(source, "typedef decltype(%s) gpubatch_declared;\n", name);
    text_format(source, "#line 1 \"" USER_CHECK_SIGNATURE "\"\n");
    text_format(source, "static_assert(gpubatch_takes<gpubatch_declared");
    for (int i = 0; i < count_parameters(function); i++) {
        struct choices choices = choices_at(function, i, USER_CUDA);
        for (int j = 0; j < choices.count; j++)
            text_format(source, ", %s%s", j ? "" : "gpubatch_any_of<", choices.types[j].text);
        text_format(source, ">");
    }
    text_format(source, ">);\n#line 1 \"" USER_CHECK_LINKAGE "\"\n");
    text_format(source, "extern \"C\" __global__ gpubatch_declared %s;\n", name);
}

// Writes the checks of the twin's name and signature. C cannot take a function's type apart. But
// for gcc and clang, a parameter that is a transparent union is compatible with each of its
// members.
static void write_twin_checks(const struct user_function *function, struct text *source) {
    text_format(source, "#line 1 \"" USER_CHECK_NAME "\"\n");
    text_format(source, "typedef __typeof__(%s) gpubatch_declared;\n", function->kernel->name);
    text_format(source, "#line 1 \"" USER_CHECK_SIGNATURE "\"\n");
    for (int i = 0; i < count_parameters(function); i++) {
        struct choices choices = choices_at(function, i, USER_CPU);
        if (choices.count == 1) {
            text_format(source, "typedef %s gpubatch_%d;\n", choices.types[0].text, i);
            continue;
        }
        text_format(source, "typedef union __attribute__((transparent_union)) {");
        for (int j = 0; j < choices.count; j++)
            text_format(source, " %s gpubatch_%d;", choices.types[j].text, j);
        text_format(source, " } gpubatch_%d;\n", i);
    }
    text_format(source, "_Static_assert(__builtin_types_compatible_p(gpubatch_declared, void(");
    for (int i = 0; i < count_parameters(function); i++)
        text_format(source, "%sgpubatch_%d", i ? ", " : "", i);
    text_format(source, ")), \"\");\n");
}

static void write_twin_entry(const struct user_function *function, struct text *source) {
    text_format(source,
                "#line 1 \"<gpubatch: entry>\"\n"
                "union gpubatch_word {\n"
                "    void *gpubatch_pointer;\n"
                "    long long gpubatch_int64;\n"
                "    double gpubatch_float64;\n"
                "};\n"
                "__attribute__((visibility(\"default\")))\n"
                "void " USER_TWIN_ENTRY "(const union gpubatch_word *gpubatch_words) {\n"
                "    %s(",
                function->kernel->name);
    for (int i = 0; i < count_parameters(function); i++) {
        struct user_parameter parameter = parameter_at(function, i);
        text_format(source, "%sgpubatch_words[%d].gpubatch_%s", i ? ", " : "", i,
                    parameter.array ? "pointer" : dtypes[parameter.dtype].name);
    }
    // The library gets its own `exit`, so that a twin which gives up fails its run, and does not
    // end the process.
    text_format(source, ");\n}\nvoid exit(int gpubatch_status) { __builtin_abort(); }\n");
}

void user_write_source(const struct user_function *function, enum user_side side,
                       struct text *source) {
    const char *text = function->kernel->sources[side].text;
    if (side == USER_CUDA) {
        text_format(source, "#include \"kernels/user/prelude.cuh\"\n%s", text);
        write_cuda_checks(function, source);
    } else {
        text_format(source, "%s", text);
        write_twin_checks(function, source);
        write_twin_entry(function, source);
    }
}

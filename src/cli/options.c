// Each option is one row of the table below. The parsing of flags and config files, --help and the
// suggestions for a mistyped flag all derive from that row.
#include "cli/options.h"

#include <string.h>

#include "base/array.h"
#include "base/display/suggestion.h"
#include "cli/option_values.h"
#include "cli/terminal.h"
#include "job/yaml/document.h"

enum option_type {
    OPTION_SWITCH, // a bool, set by a flag without a value
    OPTION_TEXT,
    OPTION_SIZE,
    OPTION_COUNT,
    OPTION_NUMBER,
    OPTION_DEVICES,
    OPTION_VALIDATION,
    OPTION_OVERRIDE,
    OPTION_CONFIG,
};

// These sets of commands have one bit for each command.
enum {
    FOR_JOBS = 1 << COMMAND_RUN | 1 << COMMAND_CHECK,
    FOR_PLANS = FOR_JOBS | 1 << COMMAND_REPLAY,
    FOR_DEVICES = 1 << COMMAND_DEVICES,
    FOR_REPORT = 1 << COMMAND_REPORT,
    FOR_ALL = FOR_PLANS | FOR_DEVICES | FOR_REPORT | 1 << COMMAND_INSPECT | 1 << COMMAND_OPS,
};

#define FIELD(member) offsetof(struct options, member)

static const struct option {
    const char *flag, *value; // `value` is what --help calls the flag's value; NULL for a switch
    const char *key;          // the option's key in a config file, or NULL if it has none
    int commands;             // the set of commands that take it
    enum option_type type;
    size_t field; // where a switch, text, size, count or number goes in struct options
    int most;     // the largest value of a count
    const char *help;
} table[] = {
    // clang-format off
    {"--config", "FILE", NULL, FOR_PLANS | FOR_DEVICES | FOR_REPORT, OPTION_CONFIG,
     .help = "machine settings; flags override them"},
    {"--devices", "LIST", "devices", FOR_PLANS | FOR_DEVICES, OPTION_DEVICES,
     .help = "auto (default), gpu, or one worker per entry: 0,2 or cpu or 0,cpu"},
    {"--chunk-size", "SIZE", "chunk_size", FOR_PLANS, OPTION_SIZE, FIELD(settings.chunk_size),
     .help = "target bytes per chunk, such as 64MiB"},
    {"--threads", "N", "threads", FOR_PLANS, OPTION_COUNT, FIELD(settings.threads), .most = 1024,
     .help = "host threads in all"},
    {"--streams", "N", "streams", FOR_PLANS, OPTION_COUNT, FIELD(settings.streams), .most = 32,
     .help = "streams per GPU"},
    {"--host-memory", "SIZE", "host_memory", FOR_PLANS, OPTION_SIZE, FIELD(settings.host_memory),
     .help = "binding budget of host memory"},
    {"--device-memory", "SIZE", "device_memory", FOR_PLANS, OPTION_SIZE,
     FIELD(settings.device_memory),
     .help = "binding budget of each GPU's memory"},
    {"--checkpoint", "SECONDS", "checkpoint", FOR_JOBS, OPTION_NUMBER, FIELD(settings.checkpoint),
     .help = "time between checkpoints (default: 30)"},
    {"--fresh", NULL, NULL, FOR_JOBS, OPTION_SWITCH, FIELD(settings.fresh),
     .help = "start over, even if the command could resume"},
    {"--gpu-timeout", "SECONDS", "gpu_timeout", FOR_PLANS | FOR_DEVICES, OPTION_NUMBER,
     FIELD(settings.gpu_timeout),
     .help = "give up on a call to CUDA after so long (default: 600; 0: never)"},
    {"--price-per-hour", "X", "price_per_hour", FOR_JOBS, OPTION_NUMBER,
     FIELD(settings.price_per_hour),
     .help = "what the machine costs; records then give each run's cost"},
    {"--scratch", "DIR", "scratch", FOR_PLANS, OPTION_TEXT, FIELD(settings.scratch),
     .help = "where arrays go that do not fit in memory (default: $TMPDIR, else /var/tmp)"},
    {"--logs", "DIR", "logs", FOR_JOBS | FOR_REPORT, OPTION_TEXT, FIELD(settings.logs),
     .help = "where run records go (default: logs)"},
    {"--validate", "MODE", NULL, FOR_PLANS, OPTION_VALIDATION,
     .help = "auto, full, off or a share such as 5%; overrides the job"},
    {"--set", "NAME=VALUE", NULL, FOR_JOBS, OPTION_OVERRIDE,
     .help = "override a param; may be repeated"},
    {"--keep-kernels", "DIR", NULL, FOR_JOBS, OPTION_TEXT, FIELD(settings.keep_kernels),
     .help = "keep generated source and PTX; print registers and spills"},
    {"--html", "FILE", NULL, FOR_REPORT, OPTION_TEXT, FIELD(html),
     .help = "write one self-contained page"},
    {"--junit", "FILE", NULL, FOR_REPORT, OPTION_TEXT, FIELD(junit),
     .help = "write JUnit XML"},
    {"--since", "HOURS", NULL, FOR_REPORT, OPTION_NUMBER, FIELD(since),
     .help = "report on the runs of the last so many hours"},
    {"--night", "DATE", NULL, FOR_REPORT, OPTION_TEXT, FIELD(night),
     .help = "report on the night from noon of that day (default: the latest with runs)"},
    {"--all", NULL, NULL, FOR_REPORT, OPTION_SWITCH, FIELD(all),
     .help = "list every run and cause, even of a large sweep"},
    {"--strict", NULL, NULL, FOR_REPORT, OPTION_SWITCH, FIELD(strict),
     .help = "exit with the status of the night's runs; 4 if there are none"},
    {"--check", NULL, NULL, FOR_DEVICES, OPTION_SWITCH, FIELD(check),
     .help = "test each GPU against the CPU"},
    {"--encoding", "NAME", NULL, 1 << COMMAND_INSPECT, OPTION_TEXT, FIELD(encoding),
     .help = "the encoding of the text files, by any name that 'iconv -l' lists"},
    {"--json", NULL, NULL, FOR_ALL, OPTION_SWITCH, FIELD(json),
     .help = "standard output is only JSON"},
    {"--help", NULL, NULL, FOR_ALL, OPTION_SWITCH, FIELD(help),
     .help = "show this help"},
    // clang-format on
};

// A flag of the command line, with its value.
struct use {
    const struct option *option;
    const char *text;
};

static bool is_taken_by(const struct option *option, enum command_id command) {
    return option->commands & 1 << command;
}

static enum status append(struct options *options, const char ***list, size_t *count,
                          const char *text, struct error *error) {
    if (!ARRAY_APPEND(&options->arena, *list, *count, text))
        return fail_memory(error);
    return STATUS_OK;
}

// Sets an option from its text. `place` is where a config file has it; for a flag it has no file.
static enum status set_option(struct options *options, const struct option *option,
                              const char *text, struct place place, struct error *error) {
    const char *name = place.file ? option->key : option->flag;
    struct settings *settings = &options->settings;
    void *field = (char *)options + option->field;
    switch (option->type) {
    case OPTION_SWITCH:
        *(bool *)field = true;
        break;
    case OPTION_TEXT:
        *(const char **)field = text;
        // This would create a folder named ~, and a careless `rm -r ~` removes the home folder.
        if (strncmp(text, "~/", 2) == 0)
            terminal_format_notice("%s: '~' is not expanded, so this is ./%s; write the whole path",
                                   name, text);
        return *text ? STATUS_OK : fail(error, STATUS_INVALID, "%s cannot be empty", name);
    case OPTION_SIZE:
        return option_parse_size(name, text, field, error);
    case OPTION_COUNT:
        return option_parse_count(name, text, option->most, field, error);
    case OPTION_NUMBER:
        return option_parse_number(name, text, field, error);
    case OPTION_DEVICES:
        settings->devices_place = place;
        return option_parse_devices(name, text, &options->arena, &settings->devices, error);
    case OPTION_VALIDATION:
        settings->overrides_validation = true;
        return validation_parse(text, &settings->validation, error);
    case OPTION_OVERRIDE:
        if (text[0] == '=' || !strchr(text, '='))
            return fail(error, STATUS_INVALID, "%s takes name=value, not '%s'", name, text);
        return append(options, &options->overrides, &options->override_count, text, error);
    case OPTION_CONFIG: // options_parse has loaded it, ahead of all other flags
        break;
    }
    return STATUS_OK;
}

// Joins a config's list of devices with commas, as the flag would spell it.
static enum status join_list(struct arena *arena, const struct item *list, const char **text,
                             struct error *error) {
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i]->text)
            return item_fail_kind(list->items[i], "a device", "a GPU's number or cpu", error);
    struct text joined = {0};
    for (size_t i = 0; i < list->count; i++)
        text_format(&joined, "%s%s", i ? "," : "", list->items[i]->text);
    *text = joined.failed ? NULL : arena_copy_text(arena, text_string(&joined), joined.length);
    text_free(&joined);
    return *text ? STATUS_OK : fail_memory(error);
}

static enum status set_from_config(struct options *options, const struct option *option,
                                   const struct item *item, struct error *error) {
    const char *text = item->kind == ITEM_NULL ? NULL : item->text;
    if (item->kind == ITEM_LIST && option->type == OPTION_DEVICES)
        TRY(join_list(&options->arena, item, &text, error));
    if (!text)
        return item_fail_kind(item, option->key, "a single value", error);
    set_option(options, option, text, item->place, error);
    return error_locate(error, item->place);
}

// Sets the options that a config file has. One file serves all commands, so it may hold keys that
// this command does not use.
static enum status load_config(struct options *options, const char *path, struct error *error) {
    const char *keys[COUNT_OF(table) + 1] = {NULL};
    for (size_t i = 0, count = 0; i < COUNT_OF(table); i++)
        if (table[i].key)
            keys[count++] = table[i].key;
    struct document document;
    TRY(document_load(&document, &options->arena, path, error));
    TRY(mapping_check_keys(document.root, keys, "the config", error));
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const struct item *item = table[i].key ? mapping_get(document.root, table[i].key) : NULL;
        if (item)
            TRY(set_from_config(options, &table[i], item, error));
    }
    return STATUS_OK;
}

// Returns the option with this flag. Fails, and returns NULL, if the command has no such option.
static const struct option *find_flag(const char *flag, enum command_id command,
                                      struct error *error) {
    struct suggestion suggestion = {.wrong = flag};
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        bool taken = is_taken_by(&table[i], command);
        if (strcmp(flag, table[i].flag) == 0) {
            if (!taken)
                fail(error, STATUS_INVALID, "this command does not take %s", flag);
            return taken ? &table[i] : NULL;
        }
        if (taken)
            suggestion_offer(&suggestion, table[i].flag);
    }
    fail(error, STATUS_INVALID, "unknown option '%s'%s", flag,
         suggestion.best ? suggestion_hint(&suggestion).text : "; --help lists them");
    return NULL;
}

// Reads the flag `argument`. `next` is the argument after it, or NULL; `use->text` equals it if it
// was taken as the value.
static enum status read_flag(const char *argument, const char *next, enum command_id command,
                             struct use *use, struct error *error) {
    const char *equals = strchrnul(argument, '=');
    struct label flag = label_format("%.*s", (int)(equals - argument), argument);
    const struct option *option =
        find_flag(strcmp(argument, "-h") == 0 ? "--help" : flag.text, command, error);
    if (!option)
        return STATUS_INVALID;
    *use = (struct use){option, *equals ? equals + 1 : equals};
    if (!option->value)
        return *equals ? fail(error, STATUS_INVALID, "%s takes no value", flag.text) : STATUS_OK;
    if (*equals)
        return STATUS_OK;
    // `--logs --json` is a forgotten value far more often than a folder named --json.
    if (!next || strncmp(next, "--", 2) == 0)
        return fail(error, STATUS_INVALID, "%s needs a value: %s %s", flag.text, flag.text,
                    option->value);
    use->text = next;
    return STATUS_OK;
}

// Adds the operands to `options`, and puts each flag in `uses` at its argument's position.
static enum status scan(struct options *options, enum command_id command, int count,
                        char *const arguments[], struct use uses[], struct error *error) {
    bool only_operands = false;
    for (int i = 0; i < count; i++) {
        const char *argument = arguments[i], *next = i + 1 < count ? arguments[i + 1] : NULL;
        if (only_operands || argument[0] != '-' || !argument[1]) {
            TRY(append(options, &options->operands, &options->operand_count, argument, error));
        } else if (strcmp(argument, "--") == 0) {
            only_operands = true;
        } else {
            TRY(read_flag(argument, next, command, &uses[i], error));
            i += uses[i].text == next;
        }
    }
    return STATUS_OK;
}

enum status options_parse(struct options *options, enum command_id command, int count,
                          char *const arguments[], struct error *error) {
    *options = (struct options){.settings = {.devices = "auto",
                                             .checkpoint = 30,
                                             .gpu_timeout = 600,
                                             .price_per_hour = -1,
                                             .logs = "logs"},
                                .since = -1};
    struct use *uses = arena_allocate(&options->arena, (size_t)count, sizeof *uses);
    if (!uses)
        return fail_memory(error);
    TRY(scan(options, command, count, arguments, uses, error));
    for (int i = 0; i < count; i++)
        if (uses[i].option && uses[i].option->type == OPTION_CONFIG)
            TRY(load_config(options, uses[i].text, error));
    for (int i = 0; i < count; i++)
        if (uses[i].option)
            TRY(set_option(options, uses[i].option, uses[i].text, (struct place){0}, error));
    return STATUS_OK;
}

void options_describe(enum command_id command, struct text *help) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        const struct option *option = &table[i];
        struct label usage =
            label_format("%s %s", option->flag, option->value ? option->value : "");
        if (is_taken_by(option, command))
            text_format(help, "  %-23s%s\n", usage.text, option->help);
    }
}

void options_free(struct options *options) {
    arena_free(&options->arena);
    *options = (struct options){0};
}

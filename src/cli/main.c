// The program starts here: it finds the command that the first argument names, and runs it.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/display/suggestion.h"
#include "base/system/descriptors.h"
#include "base/system/scratch_folder.h"
#include "base/threads/shutdown.h"
#include "base/version.h"
#include "batch/batch.h"
#include "cli/commands.h"
#include "cli/supervisor.h"
#include "cli/terminal.h"

enum operands {
    NO_OPERANDS,
    ANY_OPERANDS,
    SOME_OPERANDS,
};

static const struct command {
    const char *name, *usage, *help;
    enum command_id id;
    enum operands operands;
    enum status (*run)(const struct options *options);
} commands[] = {
    {"run", "run JOB...", "run job files, or a folder's jobs in natural order", COMMAND_RUN,
     SOME_OPERANDS, command_run},
    {"check", "check JOB...", "find a job's errors; print shapes, passes, memory and bytes to move",
     COMMAND_CHECK, SOME_OPERANDS, command_check},
    {"devices", "devices", "show the CPU, memory, driver and GPUs; --check tests each GPU",
     COMMAND_DEVICES, NO_OPERANDS, command_devices},
    {"inspect", "inspect FILE...", "list the arrays in data files, as lines to paste into a job",
     COMMAND_INSPECT, SOME_OPERANDS, command_inspect},
    {"ops", "ops [NAME]", "the operations' reference", COMMAND_OPS, ANY_OPERANDS, command_ops},
    {"replay", "replay RECORD",
     "run a run.json again, writing nothing; exit 0 if the bits match, else 3", COMMAND_REPLAY,
     ANY_OPERANDS, command_replay},
    {"report", "report", "what happened in the last night's runs; also --html FILE, --junit FILE",
     COMMAND_REPORT, NO_OPERANDS, command_report},
};

static void write_usage(struct text *text) {
    text_format(text, "usage: gpubatch COMMAND [OPTION]...\n\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        text_format(text, "  %-17s%s\n", commands[i].usage, commands[i].help);
    text_format(text, "\n`gpubatch COMMAND --help` lists a command's options.\n");
}

static enum status run_command(const struct command *command, const struct options *options,
                               struct error *error) {
    if (options->help) {
        struct text help = {0};
        text_format(&help, "usage: gpubatch %s [OPTION]...\n%s\n\n", command->usage, command->help);
        options_describe(command->id, &help);
        return terminal_print_text(&help, error);
    }
    if (command->operands == SOME_OPERANDS && options->operand_count == 0)
        return fail(error, STATUS_INVALID, "no %s file is named; usage: gpubatch %s",
                    command->id == COMMAND_INSPECT ? "data" : "job", command->usage);
    if (command->operands == NO_OPERANDS && options->operand_count > 0)
        return fail(error, STATUS_INVALID, "'%s' is not an option of %s", options->operands[0],
                    command->name);
    if (!options->json)
        return command->run(options);
    // A program that reads the JSON must not take a part of it for the whole.
    signal(SIGPIPE, SIG_IGN);
    enum status status = command->run(options);
    return terminal_has_lost_output() ? batch_graver_status(status, STATUS_FAILED) : status;
}

static enum status dispatch(int count, char *arguments[], struct error *error) {
    const char *name = arguments[0];
    struct text text = {0};
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        write_usage(&text);
    if (strcmp(name, "--version") == 0)
        text_format(&text, "gpubatch " GPUBATCH_VERSION "\n");
    if (text.data || text.failed)
        return terminal_print_text(&text, error);
    struct suggestion nearest = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        suggestion_offer(&nearest, commands[i].name);
        if (strcmp(name, commands[i].name) != 0)
            continue;
        struct options options;
        enum status status =
            options_parse(&options, commands[i].id, count - 1, arguments + 1, error);
        scratch_folder_set(options.settings.scratch);
        if (status == STATUS_OK)
            status = run_command(&commands[i], &options, error);
        options_free(&options);
        return status;
    }
    return fail(error, STATUS_INVALID, "there is no command '%s'%s", name,
                nearest.best ? suggestion_hint(&nearest).text : "; see gpubatch --help");
}

static enum status explain_shutdown(void *unused, const struct error *cause, enum status status) {
    (void)unused;
    // A thread that is stuck in the driver may keep the process from ending.
    supervisor_announce_exit(status);
    terminal_print_failure(cause);
    return status;
}

static enum status keep_status(void *settled, const struct error *cause, enum status status) {
    (void)cause, (void)status;
    return *(const enum status *)settled;
}

int main(int count, char *arguments[]) {
    if (count < 2) {
        struct text usage = {0};
        write_usage(&usage);
        fputs(text_string(&usage), stderr);
        text_free(&usage);
        return STATUS_INVALID;
    }
    descriptors_set_up();
    static struct shutdown_hook hook = {.run = explain_shutdown};
    shutdown_add_hook(&hook);
    struct error error = {0};
    enum status status = dispatch(count - 1, arguments + 1, &error);
    terminal_print_failure(&error);
    supervisor_announce_exit(status);
    // A library may hang as the process exits, but the command's status is settled by then.
    static enum status settled;
    static struct shutdown_hook keeper = {.run = keep_status, .context = &settled};
    settled = status;
    shutdown_add_hook(&keeper);
    shutdown_remove_hook(&hook);
    return (int)status;
}

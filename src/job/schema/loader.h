// What the readers of a job file's sections share. Each section has its own file in this folder,
// and job/job.c calls them in order.
#ifndef GPUBATCH_JOB_SCHEMA_LOADER_H
#define GPUBATCH_JOB_SCHEMA_LOADER_H

#include "job/job.h"
#include "job/language/expression.h"
#include "job/sweep/sweep.h"
#include "job/yaml/document.h"

enum definition_kind {
    DEFINITION_PARAM,
    DEFINITION_DATASET,
    DEFINITION_OPERATION,
};

// Params, datasets and operations share one set of names.
struct definition {
    enum definition_kind kind;
    const char *name;
    struct place place;      // of the name
    const struct item *item; // for a param, after --set; NULL if it has no value
    struct value value;      // VALUE_FAILED until it is built
    const struct node *node; // of a dataset or an operation, once it is built
};

struct job_loader {
    struct job *job;
    struct arena *arena; // the job's
    struct error *error;
    const struct item *root;
    const char *folder; // what relative paths start from
    struct builder builder;
    struct definition *definitions; // params, datasets, operations, each in the file's order
    size_t definition_count;
    struct hash_table names;
    struct hash_table seeds; // from a seed's digits to the first definition that has it
    size_t inserted_bytes;   // by `$name`, in all
};

// What replaces the values in the `params` section. All of it may be zero.
struct param_choices {
    const char *const *overrides; // "name=value"
    const struct job_param *given;
    size_t override_count, given_count;
    const struct sweep *sweep; // one whose axes are known
    size_t point;
};

// job.c. The job starts zeroed, and borrows from the sweep.
struct job_loader schema_start_loader(struct job *job, const struct sweep *sweep,
                                      struct error *error);
enum status schema_check_top_level(struct job_loader *loader);
enum status schema_load_job(struct job_loader *loader, const struct param_choices *choices);

// params.c. After a bad value it still defines the other params. An axis has a value only
// from `given` or `sweep`.
enum status schema_load_params(struct job_loader *loader, const struct param_choices *choices);
// The value of `--set name=text`.
enum status schema_read_override(struct job_loader *loader, const char *text, struct place place,
                                 const struct item **read);
enum status schema_check_param_kind(struct job_loader *loader, const char *name,
                                    const struct item *item);

// axes.c. Fills the sweep's axes, in the loader's arena. `expected` is as for sweep_find_points.
enum status schema_load_axes(struct job_loader *loader, struct sweep *sweep,
                             const struct output_paths *expected);

// names.c. A section is a mapping; an absent one is an empty ITEM_NULL.
enum status schema_section(struct job_loader *loader, const char *key, const struct item **section);
enum status definition_declare_section(struct job_loader *loader, enum definition_kind kind);
enum status definition_declare(struct job_loader *loader, enum definition_kind kind,
                               const struct mapping_entry *entry);
struct definition *definition_find(const struct job_loader *loader, const char *name);
// Offers the names of the kinds from `first` to `last`.
void definition_offer_names(const struct job_loader *loader, enum definition_kind first,
                            enum definition_kind last, struct suggestion *suggestion);
// Gives a dataset or an operation its value, and adds it to the job's steps.
enum status definition_set_value(struct job_loader *loader, struct definition *step,
                                 struct value value);
struct scope definition_scope_of_params(struct job_loader *loader);
struct scope definition_scope_of_all(struct job_loader *loader);

// fields.c. Each reads one value, with params inserted; `key` is for messages.
enum status field_text(struct job_loader *loader, const struct item *item, const char *key,
                       const char **text);
enum status field_path(struct job_loader *loader, const struct item *item, const char **path);
// The same, not yet joined to the job's folder.
enum status field_relative_path(struct job_loader *loader, const struct item *item,
                                const char **path);
enum status field_expression(struct job_loader *loader, const struct item *item, const char *key,
                             struct expression *expression);
// These two read an operation or an expectation, which may use all of the job's names. They are
// apart because the names that the parsed expression uses must have values before it is evaluated.
enum status field_parse_step(struct job_loader *loader, const struct item *item,
                             const char *subject, struct expression *expression);
enum status field_evaluate_step(struct job_loader *loader, const struct item *item,
                                const struct expression *expression, struct value *value);
enum status field_dtype(struct job_loader *loader, const struct item *item, enum dtype *dtype);
// These take a literal or an expression of params.
enum status field_number(struct job_loader *loader, const struct item *item, const char *key,
                         struct value *number);
enum status field_integer(struct job_loader *loader, const struct item *item, const char *key,
                          struct value *integer);
enum status field_flag(struct job_loader *loader, const struct item *item, const char *key,
                       bool *flag);
enum status field_shape(struct job_loader *loader, const struct item *item, struct shape *shape);
// The same, but one length may be -1.
enum status field_open_shape(struct job_loader *loader, const struct item *item,
                             struct shape *shape);

// numbers.c. Numbers are weak scalars.
bool number_as_integer(struct value number, wide_integer *integer); // if it is real and whole
double number_as_real(struct value number);
bool number_fits(wide_integer integer, enum dtype dtype); // an integer type, or bool
// Unlike a cast, this refuses to drop a fraction or an imaginary part, to wrap or to overflow.
enum status number_to_element(struct job_loader *loader, struct value number, struct place place,
                              enum dtype dtype, union element *element);
// The type that NumPy gives an array of these numbers.
enum dtype number_list_dtype(const struct value numbers[], size_t count);

// The sections.
enum status schema_load_kernels(struct job_loader *loader);
enum status schema_load_datasets(struct job_loader *loader);
enum status schema_load_operations(struct job_loader *loader);
enum status schema_load_outputs(struct job_loader *loader);
enum status schema_load_expectations(struct job_loader *loader);

// The kinds of dataset, whose `item` is a mapping unless it is a bare path.
enum status schema_load_file_dataset(struct job_loader *loader, struct definition *dataset);
enum status schema_load_values_dataset(struct job_loader *loader, struct definition *dataset);
enum status schema_load_generated_dataset(struct job_loader *loader, struct definition *dataset);
// dataset_options.c. Checks the keys of a file's dataset, and reads those that formats take.
enum status load_source_options(struct job_loader *loader, const struct definition *dataset,
                                struct source_options *options);
// Reads the `dtype` of a dataset without a file; leaves `dtype` as it is if there is none.
enum status dataset_dtype(struct job_loader *loader, const struct item *dataset, enum dtype *dtype);

#endif

// The loader is the state that the readers of a job file's sections share, and this header declares
// those readers. Each section has its own file in this folder, and loader.c calls them in order.
// All that they allocate lives in the job's arena.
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

// A definition is a param, a dataset or an operation. The three kinds share one set of names.
struct definition {
    enum definition_kind kind;
    const char *name;
    struct place place;      // where the name stands
    const struct item *item; // its value in the file or from --set; NULL if it has none
    struct value value;      // VALUE_FAILED until it is built
    const struct node *node; // the array of a dataset or an operation, once it is built
};

struct job_loader {
    struct job *job;
    struct arena *arena; // the job's arena
    struct error *error;
    const struct item *root;
    const char *folder; // the folder from which relative paths start
    struct builder builder;
    struct definition *definitions; // the params, then the datasets, then the operations
    size_t definition_count;
    struct hash_table names; // maps a name to the position of its definition
    struct hash_table seeds; // maps a seed's digits to the first definition that has it
    size_t inserted_bytes;   // the bytes that `$name` has inserted so far
};

// These replace the values in the `params` section. Any of them may be zero.
struct param_choices {
    const char *const *overrides; // each is "name=value", from --set
    const struct job_param *given;
    size_t override_count, given_count;
    const struct sweep *sweep; // a sweep whose axes have been read
    size_t point;
};

// In loader.c.
//
// Makes a loader for a job that is zeroed. The job borrows from the sweep.
struct job_loader schema_start_loader(struct job *job, const struct sweep *sweep,
                                      struct error *error);
// Finds a section that must be a mapping. An absent one gives an empty ITEM_NULL.
enum status schema_section(struct job_loader *loader, const char *key, const struct item **section);
// Checks the job's version, its description and the names of its sections.
enum status schema_check_top_level(struct job_loader *loader);
// Reads all sections, and gives the job its graph.
enum status schema_load_job(struct job_loader *loader, const struct param_choices *choices);

// In params.c.
//
// Defines the params. After a bad value it still defines the others. A swept param has a value only
// if `given` or `sweep` supplies one.
enum status schema_load_params(struct job_loader *loader, const struct param_choices *choices);
// Makes an item of the text in `--set name=text`.
enum status schema_read_override(struct job_loader *loader, const char *text, struct place place,
                                 const struct item **read);
// Fails unless the item is a number, a boolean or a string.
enum status schema_check_param_kind(struct job_loader *loader, const char *name,
                                    const struct item *item);

// In job/sweep/axes.c.
//
// Fills the sweep's axes, in the loader's arena. `expected` is as for sweep_find_points.
enum status schema_load_axes(struct job_loader *loader, struct sweep *sweep,
                             const struct output_paths *expected);

// In definitions.c.
//
// These two add the names of a whole section, or of one entry, still without values.
enum status definition_declare_section(struct job_loader *loader, enum definition_kind kind);
enum status definition_declare(struct job_loader *loader, enum definition_kind kind,
                               const struct mapping_entry *entry);
struct definition *definition_find(const struct job_loader *loader, const char *name);
// Offers a suggestion the names of the kinds from `first` to `last`.
void definition_offer_names(const struct job_loader *loader, enum definition_kind first,
                            enum definition_kind last, struct suggestion *suggestion);
// Gives a dataset or an operation its value, and adds it to the job's steps.
enum status definition_set_value(struct job_loader *loader, struct definition *step,
                                 struct value value);
// These two make the scope for a field, which sees only params, and for a step, which sees all.
struct scope definition_scope_of_params(struct job_loader *loader);
struct scope definition_scope_of_all(struct job_loader *loader);

// In fields.c.
//
// Each of these reads one value of the job, with params inserted. `key` names it in messages.
enum status field_text(struct job_loader *loader, const struct item *item, const char *key,
                       const char **text);
// Reads a path, and joins it to the job's folder.
enum status field_path(struct job_loader *loader, const struct item *item, const char **path);
// Reads a path, and leaves it relative to the job's folder.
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
// The rest take a literal or an expression of params.
enum status field_number(struct job_loader *loader, const struct item *item, const char *key,
                         struct value *number);
enum status field_integer(struct job_loader *loader, const struct item *item, const char *key,
                          struct value *integer);
enum status field_flag(struct job_loader *loader, const struct item *item, const char *key,
                       bool *flag);
enum status field_shape(struct job_loader *loader, const struct item *item, struct shape *shape);
// Reads a shape in which one length may be -1.
enum status field_open_shape(struct job_loader *loader, const struct item *item,
                             struct shape *shape);

// In numbers.c, where a number is a weak scalar.
//
// Reads a number as an integer. Returns false unless the number is real and whole.
bool number_as_integer(struct value number, wide_integer *integer);
double number_as_real(struct value number);
// Tells whether an integer type, or bool, holds the integer.
bool number_fits(wide_integer integer, enum dtype dtype);
// Converts a number to an element. Unlike a cast, it fails rather than drop a fraction or an
// imaginary part, wrap or overflow.
enum status number_to_element(struct job_loader *loader, struct value number, struct place place,
                              enum dtype dtype, union element *element);
// Returns the type that NumPy gives an array of these numbers.
enum dtype number_list_dtype(const struct value numbers[], size_t count);

// Each of these reads a section, in the file of that name.
enum status schema_load_kernels(struct job_loader *loader);
enum status schema_load_datasets(struct job_loader *loader);
enum status schema_load_operations(struct job_loader *loader);
enum status schema_load_outputs(struct job_loader *loader);
enum status schema_load_expectations(struct job_loader *loader);

// Each of these reads one kind of dataset. The dataset's `item` is a mapping, unless it is a bare
// path or a list of paths.
enum status schema_load_file_dataset(struct job_loader *loader, struct definition *dataset);
enum status schema_load_values_dataset(struct job_loader *loader, struct definition *dataset);
enum status schema_load_generated_dataset(struct job_loader *loader, struct definition *dataset);
// Checks the keys of a dataset that has a path, and reads those that formats take.
enum status schema_load_source_options(struct job_loader *loader, const struct definition *dataset,
                                       struct source_options *options);
// Reads the `dtype` key of a dataset that has no file. Leaves `*dtype` as it is if the key is
// absent.
enum status schema_load_dataset_dtype(struct job_loader *loader, const struct item *dataset,
                                      enum dtype *dtype);

#endif

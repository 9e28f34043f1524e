#!/bin/bash
# Runs `gpubatch run ARGUMENT...` within a Slurm allocation, and requeues it at the time limit:
#   sbatch --gpus-per-node=2 --cpus-per-task=16 --mem=32G --time=4:00:00 slurm.sh jobs/x.yaml
# GPUBATCH and GPUBATCH_MPI name the programs, if they are not on the PATH.
#SBATCH --job-name=gpubatch
#SBATCH --output=gpubatch-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -u
: "${SLURM_CPUS_ON_NODE:?submit this script with sbatch}"

tasks=${SLURM_NTASKS:-$((${SLURM_JOB_NUM_NODES:-1} * ${SLURM_NTASKS_PER_NODE:-1}))}
restarts=${SLURM_RESTART_COUNT:-0}
most_launches=100
warned='' ended='' child=''

# Becomes `PROGRAM run ARGUMENT...`, with flags for this task's share of its node, since Slurm does
# not always enforce an allocation. Nodes may differ, so each rank runs this for itself. The user's
# own flags come later, and win.
run_task() {
    local title=$1 neighbours=$2 program=$3
    shift 3
    local cores=$SLURM_CPUS_ON_NODE gpus=${SLURM_GPUS_ON_NODE:-0} megabytes=${SLURM_MEM_PER_NODE:-0}
    if [[ ${SLURM_MEM_PER_GPU:-} ]]; then
        megabytes=$((SLURM_MEM_PER_GPU * gpus))
    elif [[ ${SLURM_MEM_PER_CPU:-} ]]; then
        megabytes=$((SLURM_MEM_PER_CPU * cores))
    fi
    local flags=(--threads "$((cores > neighbours ? cores / neighbours : 1))")
    # Slurm hides the other GPUs through CUDA_VISIBLE_DEVICES, but not from a job that has none.
    if ((gpus > 0)); then flags+=(--devices gpu); else flags+=(--devices cpu); fi
    # A quarter is left for CUDA and the program itself, which the budget does not count.
    ((megabytes == 0)) || flags+=(--host-memory "$((megabytes * 3 / 4 / neighbours))MiB")
    echo "slurm.sh: $title, with ${flags[*]}" >&2
    exec "$program" run "${flags[@]}" "$@"
}

# SLURM_GTIDS lists the ranks on this rank's node.
# shellcheck disable=SC2317 # srun calls it
run_rank() {
    local ranks
    IFS=, read -ra ranks <<<"$SLURM_GTIDS"
    run_task "$1, rank $SLURM_PROCID on $SLURMD_NODENAME" "${#ranks[@]}" "${@:2}"
}

# Prints how many GPUs the job holds without having asked for any, as with --exclusive. A step gets
# those only if it asks.
count_implicit_gpus() {
    local job
    job=$(scontrol --details show job "$SLURM_JOB_ID")
    grep -Eq '^ *TresPer[A-Za-z]+=.*gpu' <<<"$job" ||
        sed -n 's/^ *JOB_GRES=//p' <<<"$job" | tr , '\n' |
        awk -F : '$1 == "gpu" { sum += $NF } END { if (sum) print sum }'
}

# Becomes the program, or srun with a rank for each task.
launch() {
    local title="start $((restarts + 1))" gpus
    ((tasks > 1)) || run_task "$title" 1 "${GPUBATCH:-gpubatch}" "$@"
    local step=(--mpi="${SLURM_MPI_TYPE:-pmix}" --ntasks="$tasks")
    if [[ ${SLURM_CPUS_PER_TASK:-} ]]; then
        step+=(--cpus-per-task="$SLURM_CPUS_PER_TASK") # srun 22.05 does not inherit it
    else
        step+=(--cpu-bind=none) # a node's ranks share all the cores that the job has there
    fi
    gpus=$(count_implicit_gpus)
    [[ ! $gpus ]] || step+=(--gpus="$gpus")
    # Slurm copies this script to the first node only, so the functions travel as text.
    exec srun "${step[@]}" bash -c "$(declare -f run_task run_rank); run_rank \"\$@\"" slurm.sh \
        "$title" "${GPUBATCH_MPI:-gpubatch-mpi}" "$@"
}

# Only once, since a second signal ends the program without a checkpoint.
# shellcheck disable=SC2317 # a trap calls it
checkpoint() {
    [[ ! $warned && $child ]] || return 0
    warned=yes
    if ((tasks > 1)); then
        scancel --signal=TERM "$SLURM_JOB_ID" # reaches the ranks; srun would kill them outright
    else
        kill -TERM "$child"
    fi
}

arguments=()
for argument; do
    # It would discard the checkpoint of every earlier start.
    [[ $argument == --fresh && $restarts != 0 ]] || arguments+=("$argument")
done

trap checkpoint USR1
# When Slurm itself ends the job, it signals the program too. This shell only has to outlive it.
trap ended=yes TERM

# Ranks cannot restart themselves after a GPU has failed. Rank 0, which runs on this node, then
# writes to this file to ask for a new launch.
GPUBATCH_RELAUNCH=$(mktemp) || exit 4
export GPUBATCH_RELAUNCH
trap 'rm -f "$GPUBATCH_RELAUNCH"' EXIT
for ((launches = 1; ; launches++)); do
    : >"$GPUBATCH_RELAUNCH"
    launch "${arguments[@]}" &
    child=$!
    # A trap ends `wait` early.
    while kill -0 "$child" 2>/dev/null; do
        wait "$child"
    done
    wait "$child"
    status=$?
    [[ -s $GPUBATCH_RELAUNCH && ! $warned && ! $ended ]] || break
    if ((launches == most_launches)); then
        echo "slurm.sh: not launched again after $launches times; submit it again to resume" >&2
        break
    fi
    echo "slurm.sh: launching the ranks again, because a GPU has failed" >&2
done

# In a folder, one job's failure outranks the 75 of those that are left, so any status may hide work
# to do. A mismatch is for a person to look at.
if [[ $warned && $status != 0 && $status != 3 ]]; then
    if ((restarts < ${GPUBATCH_REQUEUES:-20})); then
        echo "slurm.sh: stopped with status $status before the time limit; requeueing" >&2
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "slurm.sh: not requeued again after $restarts times; submit it again to resume" >&2
    fi
fi
exit "$status"

#!/bin/bash
# Extract a folder with a SLURM job array:  sbatch extract.sbatch FOLDER STORE [OPTIONS OF fx extract]
# To run job 3 again:                       sbatch --array=3 extract.sbatch FOLDER STORE [OPTIONS]
#SBATCH --job-name=fx
#SBATCH --array=1-16
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=2G
#SBATCH --time=12:00:00

# Keep it equal to the array's size above. SLURM_ARRAY_TASK_COUNT would be wrong when one job is run again.
shards=16

# With exec, SLURM's SIGTERM at the time limit reaches fx, which then stores what is finished.
exec fx extract "$1" --store "$2" --shard "$SLURM_ARRAY_TASK_ID/$shards" --workers "$SLURM_CPUS_PER_TASK" "${@:3}"

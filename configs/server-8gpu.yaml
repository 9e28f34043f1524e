# A dedicated server with eight GPUs:
#   gpubatch run --config configs/server-8gpu.yaml JOB
devices: [0, 1, 2, 3, 4, 5, 6, 7]  # a missing one fails the run; `gpu` takes however many there are
streams: 4           # per GPU, so that copies overlap kernels
chunk_size: 64MiB
threads: 64          # host threads in all; reading needs several for each GPU
host_memory: 64GiB
device_memory: 32GiB # of each GPU
logs: logs           # relative to the working folder: under cron, give a whole path

"""The environment in which jobs start."""

# Memory is kept and comes in huge pages. Otherwise PyTorch on a CPU faults in every large tensor anew.
ALLOCATOR = {"THP_MEM_ALLOC_ENABLE": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**36)}

vmClass: best-effort-medium

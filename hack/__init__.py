"""Development tools: the throwaway cluster, the demo, lint and benchmarks."""

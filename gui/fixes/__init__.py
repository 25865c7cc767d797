"""Shows fixes: the plan, the confirmation, the work and its proof."""

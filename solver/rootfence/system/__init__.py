"""The lifted form that every problem is lowered to, and the expressions that build one."""

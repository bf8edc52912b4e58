"""Connects the model to the cells that people type in, and checks what they typed."""

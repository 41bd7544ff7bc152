"""The token experiment: two corpora, four arms, and a scripted or a model-driven agent."""

"""What an ablation found, for the terminal, for papers, and as a page."""

"""Leaves, paper and coins, after Xie and Miyata, "Free Fall Motion Synthesis"."""

"""The engines that rowmatch is measured beside."""

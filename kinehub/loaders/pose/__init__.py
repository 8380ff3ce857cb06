"""Video to keypoints, by pose engines that each run in an environment of their own."""

"""From a build to something that can be started."""

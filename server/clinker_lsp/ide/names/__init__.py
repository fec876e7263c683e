"""What each name refers to and where it occurs, for navigation, hover and rename."""

"""Self-marking quizzes for Moodle and Canvas."""

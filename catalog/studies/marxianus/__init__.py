"""A study from a growth curve alone, of Kluyveromyces marxianus."""

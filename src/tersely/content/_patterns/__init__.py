"""What parsers, codecs and cuts all need to recognise. Each is defined here and nowhere else."""

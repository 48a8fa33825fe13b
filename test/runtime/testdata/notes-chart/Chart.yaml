apiVersion: v2
name: notes
version: 0.1.0

#!/bin/sh
echo "${bucket}" > /etc/bucket

/** Loads files into a table with one Flink job. */
@NullMarked
package io.lake.ingest;

import org.jspecify.annotations.NullMarked;

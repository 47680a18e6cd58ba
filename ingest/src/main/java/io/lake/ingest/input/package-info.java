/** Finds input files and reads their records, whatever their format, compression and encoding. */
@NullMarked
package io.lake.ingest.input;

import org.jspecify.annotations.NullMarked;

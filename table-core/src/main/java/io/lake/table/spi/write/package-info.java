/** The write role: changes, and the writer that stages them. */
@NullMarked
package io.lake.table.spi.write;

import org.jspecify.annotations.NullMarked;

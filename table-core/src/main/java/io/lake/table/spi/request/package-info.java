/** The request role: what a statement or a command asks of a table. */
@NullMarked
package io.lake.table.spi.request;

import org.jspecify.annotations.NullMarked;

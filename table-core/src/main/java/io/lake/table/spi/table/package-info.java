/** What a table is, and what a job wants of it. */
@NullMarked
package io.lake.table.spi.table;

import org.jspecify.annotations.NullMarked;

/**
 * Makes whole rows of partial ones, and merges rows by the rules of their columns, before they
 * reach a log.
 */
@NullMarked
package io.lake.table.internal.complete;

import org.jspecify.annotations.NullMarked;

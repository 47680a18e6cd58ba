/**
 * Values as plain Java objects, between the readers, the table and the printers: null, strings,
 * numbers, booleans, byte arrays, {@code java.time} values, lists, and maps (which also stand for
 * rows).
 */
@NullMarked
package io.lake.ingest.value;

import org.jspecify.annotations.NullMarked;

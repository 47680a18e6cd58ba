package io.lake.flink.internal.types;

import java.lang.annotation.ElementType;
import java.lang.annotation.Target;

/** Marks a life-cycle method that sets non-null fields before any other method is called. */
@Target(ElementType.METHOD)
public @interface Initializer {}

package org.rowmatch.kafka;

/** The names of the {@link RuleStore}, and of the store that each task has. */
record StoreNames(String global, String ofTask) {
  StoreNames(String name) {
    this(name + "-rules", name + "-kept-rules");
  }
}

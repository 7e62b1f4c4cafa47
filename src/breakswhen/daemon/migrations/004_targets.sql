-- The target branch as it was last seen. Empty where that is not known.
ALTER TABLE pulls ADD COLUMN target TEXT NOT NULL DEFAULT '';

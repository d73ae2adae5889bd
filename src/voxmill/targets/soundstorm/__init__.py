"""yangdongchao/SoundStorm."""
